tegula_library(plan SOURCES arena.cpp free_list.cpp step_order.cpp step_plan.cpp stripes.cpp
                            tight_arena.cpp two_regions.cpp ways.cpp
               USES base)
tegula_optimise(plan -O2)

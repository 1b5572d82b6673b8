tegula_library(plan SOURCES arena.cpp free_list.cpp step_order.cpp step_plan.cpp tight_arena.cpp
               USES base)

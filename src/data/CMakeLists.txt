tegula_library(data
  SOURCES class_names.cpp csv.cpp data_set.cpp file_group.cpp folder.cpp frame_reader.cpp frames.cpp
          input_source.cpp label_file.cpp label_table.cpp label_tree.cpp model_ports.cpp names.cpp
          npz.cpp number_columns.cpp number_table.cpp onnx_tensor.cpp sound.cpp stored_array.cpp
          truth.cpp zip.cpp
  USES io
  PRIVATE nlohmann_json::nlohmann_json System::csv System::minizip System::sndfile
          System::utf8proc System::yaml-cpp)
target_include_directories(tegula_data SYSTEM PRIVATE ${PROTOZERO})
tegula_optimise(data -O1)

add_subdirectory(compact)
add_subdirectory(matmul)
add_subdirectory(vote)

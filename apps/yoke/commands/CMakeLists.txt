include(YokeCommand)
target_sources(yoke_commands PRIVATE
  axes.cpp bars.cpp earlier_counts.cpp heights.cpp hist_check.cpp hist_options.cpp joint_hist.cpp plot.cpp
  reduce_along.cpp)

# The built-in commands, in the order of `yoke --help`.
yoke_command(hist hist.cpp)
yoke_command(pad pad.cpp)
yoke_command(compact compact.cpp)
yoke_command(reduce reduce.cpp)
yoke_command(vote vote.cpp)
yoke_command(matmul matmul.cpp)

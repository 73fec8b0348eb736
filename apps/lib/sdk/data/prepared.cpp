#include "sdk/data/prepared.hpp"

#include <utility>

namespace yoke::cli {

Prepared::Prepared(const plugin::Command& command, std::unique_ptr<CommandHost> host)
    : host_(std::move(host)), instance_(command.prepare(*host_)) {
  if (!instance_) throw Error("the command " + command.name + " prepared nothing to run");
}

Prepared::Prepared(const plugin::Command& command, const plugin::Arguments& arguments,
                   const CommonOptions& options, Runtime& runtime)
    : Prepared(command,
               std::make_unique<CommandHost>(command, arguments, options, runtime, false)) {}

WorkloadRef Prepared::fresh() {
  host_->restore();
  return instance_->fresh();
}

plugin::Call Prepared::call() {
  plugin::Call call = instance_->call();
  if (call) host_->restore();
  return call;
}

plugin::Result Prepared::result() {
  plugin::Result result = instance_->result();
  host_->check_losses(result.metadata.get());
  return result;
}

void Prepared::verify() {
  const std::string mismatch = instance_->mismatch();
  if (!mismatch.empty()) throw Error("the result is wrong: " + mismatch);
}

Words Prepared::inputs() const {
  Words texts;
  for (const CommandInput& source : host_->sources()) texts.push_back(source.text());
  return texts;
}

}  // namespace yoke::cli

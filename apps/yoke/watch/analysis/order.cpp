#include "watch/analysis/order.hpp"

#include <algorithm>
#include <utility>

namespace yoke::watch {

std::uint64_t Order::Frontier::at(std::size_t stream) const {
  return stream < numbers_.size() ? numbers_[stream] : 0;
}

void Order::Frontier::raise(std::size_t stream, std::uint64_t number) {
  if (stream >= numbers_.size()) numbers_.resize(stream + 1);
  numbers_[stream] = number;
}

bool Order::Frontier::merge(const Frontier& other) {
  bool learned = false;
  for (std::size_t stream = 0; stream < other.numbers_.size(); ++stream) {
    if (other.numbers_[stream] <= at(stream)) continue;
    raise(stream, other.numbers_[stream]);
    learned = true;
  }
  return learned;
}

Order::Stream& Order::stream_of(const Event& event) {
  const bool legacy = event.stream == legacy_stream;
  const bool per_thread = event.stream == per_thread_stream;
  const std::array key{event.stream, legacy || per_thread ? event.context : 0,
                       per_thread ? event.thread : 0};
  return streams_.try_emplace(key, Stream{streams_.size(), event.context, legacy}).first->second;
}

void Order::add_streams(Frontier& frontier, std::uint64_t context, bool only_blocking) const {
  for (const auto& [key, stream] : streams_) {
    if (stream.context == context && (stream.blocking || !only_blocking)) {
      frontier.merge(stream.done_after);
    }
  }
}

/// Puts the event's stream behind all that its next operation must follow.
Order::Stream& Order::enqueue(const Event& event) {
  Stream& stream = stream_of(event);
  if (stream.capture != nullptr) return stream;
  stream.done_after.merge(threads_[event.thread].knows);
  if (stream.legacy) {
    add_streams(stream.done_after, stream.context, true);
  } else if (stream.blocking) {
    const Stream& legacy = stream_of({.context = stream.context, .stream = legacy_stream});
    stream.done_after.merge(legacy.done_after);
  }
  return stream;
}

std::optional<std::size_t> Order::send(const Event& work) {
  Stream& stream = enqueue(work);
  if (stream.capture != nullptr) return std::nullopt;
  stream.last_number = ++work_count_;
  stream.done_after.raise(stream.index, stream.last_number);
  stream.last.sent = work;
  if (!stream.last.first_wait || stream.last.first_wait->has_value()) {
    stream.last.first_wait = std::make_shared<std::optional<Event>>();
  }
  return stream.index;
}

void Order::begin_wait(const Event& event) {
  std::optional<Wait>& wait = threads_[event.thread].wait;
  wait = Wait{event.time};
  if (event.scope == WaitKind::device) return add_streams(wait->covers, event.context, false);
  if (event.scope == WaitKind::event) {
    if (objects_.contains(event.object)) wait->covers = objects_[event.object].carries;
    return;
  }
  const Stream& stream = stream_of(event);
  wait->covers = stream.done_after;
  if (stream.legacy) add_streams(wait->covers, stream.context, true);
  // cudaMemcpy returns at once if both ends are on a GPU.
  if (event.scope == WaitKind::copy && stream.last.sent.route == CopyKind::on_gpu) wait.reset();
}

std::optional<Order::Waited> Order::end_wait(const Event& wait) {
  Thread& thread = threads_[wait.thread];
  const std::optional<Wait> begun = std::exchange(thread.wait, std::nullopt);
  if (!begun) return std::nullopt;
  for (const auto& [key, stream] : streams_) {
    const auto& first_wait = stream.last.first_wait;
    if (first_wait && !first_wait->has_value() &&
        begun->covers.at(stream.index) >= stream.last_number) {
      *first_wait = wait;
    }
  }
  awaited_.merge(begun->covers);
  // A job's threads hand over to its caller in ways that cannot be seen.
  if (wait.in_job_since != 0) awaited_in_jobs_.merge(begun->covers);
  if (wait.context == jobs_context) thread.knows.merge(awaited_in_jobs_);
  // A thread of yoke's waits for a job's kernels, and hands over by an atomic that cannot be seen.
  const auto side = streams_.find({wait.stream, 0, 0});
  if (side != streams_.end() && side->second.last.sent.work == WorkKind::gpu_side) {
    thread.knows.merge(kernels_of(awaited_));
  }
  return Waited{begun->since, !thread.knows.merge(begun->covers)};
}

Order::Frontier Order::kernels_of(const Frontier& all) const {
  Frontier kernels;
  for (const auto& [key, stream] : streams_) {
    if (!is_side(stream.last.sent.work)) kernels.raise(stream.index, all.at(stream.index));
  }
  return kernels;
}

void Order::end_capture(const Stream& origin) {
  for (auto& [key, stream] : streams_) {
    if (stream.capture == &origin) stream.capture = nullptr;
  }
}

// The first thread to leave a barrier ends the round for every thread in it. Otherwise that thread
// could arrive for the next round while the others are still counted in this one.
void Order::leave_barrier(const Event& event) {
  const auto found = barriers_.find(event.object);
  if (found == barriers_.end() || !found->second.waiting.contains(event.thread)) return;
  for (const std::uint64_t thread : found->second.waiting) {
    threads_[thread].knows.merge(found->second.carries);
  }
  barriers_.erase(found);
}

void Order::end_thread(std::uint64_t thread) {
  objects_[thread] = {threads_[thread].knows};
  threads_.erase(thread);
  // A later thread may get this one's id, but must not get work that is left in its stream.
  for (const auto& [key, stream] : streams_) {
    if (key[2] != thread || !stream.last.first_wait || stream.last.first_wait->has_value())
      continue;
    auto node = streams_.extract(key);
    node.key() = {0, node.mapped().index, 0};
    streams_.insert(std::move(node));
    return;
  }
}

void Order::take(const Event& event) {
  const auto found = objects_.find(event.object);
  const Object* object = found != objects_.end() ? &found->second : nullptr;
  switch (event.kind) {
    case Kind::released:
      objects_[event.object].carries.merge(threads_[event.thread].knows);
      break;
    case Kind::acquired:
      if (object != nullptr) threads_[event.thread].knows.merge(object->carries);
      break;
    case Kind::offered:
      offered_.merge(threads_[event.thread].knows);
      break;
    case Kind::thread_began:
      threads_[event.thread] = {object != nullptr ? object->carries : Frontier{}, std::nullopt};
      [[fallthrough]];
    case Kind::forgotten:
      objects_.erase(event.object);
      break;
    case Kind::thread_ended:
      end_thread(event.thread);
      break;
    case Kind::arrived:
      barriers_[event.object].waiting.insert(event.thread);
      barriers_[event.object].carries.merge(threads_[event.thread].knows);
      break;
    case Kind::left:
      leave_barrier(event);
      break;
    case Kind::stream_made: {
      // The handle may be that of a destroyed stream, whose entry is then used again.
      Stream& stream = stream_of(event);
      stream.context = event.context;
      stream.blocking = !event.non_blocking;
      break;
    }
    case Kind::capture_began:
      stream_of(event).capture = &stream_of(event);
      break;
    case Kind::capture_ended:
      end_capture(stream_of(event));
      break;
    case Kind::event_recorded: {
      const Stream& stream = enqueue(event);
      objects_[event.object] = {stream.capture == nullptr ? stream.done_after : Frontier{},
                                stream.capture};
      break;
    }
    case Kind::stream_waited: {
      if (object == nullptr) break;
      // A stream that waits for a captured event joins the capture.
      if (object->capture != nullptr) stream_of(event).capture = object->capture->capture;
      Stream& stream = enqueue(event);
      if (stream.capture == nullptr) stream.done_after.merge(object->carries);
      break;
    }
    case Kind::wait_began:
      begin_wait(event);
      break;
    default:
      break;
  }
}

Order::Frontier Order::known_to(std::uint64_t thread) const {
  const auto found = threads_.find(thread);
  return found != threads_.end() ? found->second.knows : Frontier{};
}

std::vector<const Work*> Order::beyond(const Frontier& known) const {
  std::vector<const Work*> work;
  for (const auto& [key, stream] : streams_) {
    if (stream.last_number > known.at(stream.index)) work.push_back(&stream.last);
  }
  return work;
}

std::vector<const Work*> Order::unordered_for(std::uint64_t thread) const {
  return beyond(known_to(thread));
}

bool Order::may_know_all(std::uint64_t thread) const {
  Frontier known = known_to(thread);
  known.merge(offered_);
  return beyond(known).empty();
}

}  // namespace yoke::watch

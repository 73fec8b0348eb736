#include "io/formats/text_table.hpp"

#include <algorithm>
#include <utility>

#include "io/base/pipeline.hpp"
#include "io/formats/text_totals.hpp"

namespace yoke::io {

TableFacts scan_table(const Source& source, const TablePlan& plan, TablePass pass,
                      const std::function<void(std::span<const CellValues>)>& use) {
  const std::vector<TextRow>& top = plan.dialect.top;
  plan.check_comments(top.back());
  const auto threads = static_cast<unsigned>(
      std::clamp<std::uint64_t>(source.size() / pass.chunk_bytes, 1, pass.threads));
  TextChunks chunks(source, pass.chunk_bytes);
  std::vector<ChunkScan> scans(Pipeline::slots(threads), ChunkScan(plan));
  TableFacts facts(plan);
  TotalSearch totals(plan);
  RowSoFar so_far;
  const auto fetch = [&](std::size_t slot) {
    chunks.next(scans[slot].chunk);
    return chunks.has_more();
  };
  // A chunk nearly always starts with a new row, so it is scanned as if it did. One that proves to
  // start within quotes, or under comments or empty rows, is scanned again.
  const auto work = [&](std::size_t slot) {
    scans[slot].before = {};
    scans[slot].scan(plan);
  };
  const auto gather = [&](std::size_t slot) {
    ChunkScan& scan = scans[slot];
    if (!so_far.is_empty()) {
      scan.before = std::move(so_far);
      scan.scan(plan);
    }
    totals.take(scan, facts);
    if (scan.fault) std::rethrow_exception(scan.fault);
    facts.merge(scan.facts);
    so_far = std::move(scan.after);
    use(scan.values);
  };
  Pipeline{fetch, work, gather}.run(threads);

  so_far.require_closed();
  plan.check_comments(so_far.row);
  totals.check_last_row();
  facts.has_empty_ends =
      so_far.row.empty_above != 0 || (top.size() == 1 && top[0].empty_above != 0);
  return facts;
}

}  // namespace yoke::io

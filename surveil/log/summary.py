"""What a run says on standard error: each source's start, its failure, and its totals."""

import logging

from surveil.results import Result

log = logging.getLogger(__name__)


class Summary:
    def write(self, result: Result) -> None:
        name = result.source
        if result.frame:
            if result.processed == 1:
                log.info("%s: watching, %dx%d", name, *result.frame.shape[::-1])
        elif result.state in ("ended", "failed"):
            if result.processed:
                dropped = f" ({result.dropped} more dropped)" if result.dropped else ""
                parts = [f"{result.counts.total} visit(s) in {result.processed} frames{dropped}"]
                parts += (f"{line}: {ins} in, {outs} out" for line, (ins, outs) in result.counts.lines.items())
                parts += (f"{zone}: {total} visit(s)" for zone, (_, total) in result.counts.zones.items())
                log.info("%s: %s", name, "; ".join(parts))
            if result.message:
                log.error("surveil: %s", result.message)

    def close(self) -> None:
        """Everything has been said by now."""

"""Large synthetic logs."""

from contextlib import closing

from surveil.log.schema import open_log


def write_log(path, visits):
    """From 2026 on, 10,000 visits a day, each with a crossing, a time in a zone and a span of motion."""
    start, step = 1_767_225_600, 8.64
    with closing(open_log(path, write=True)) as db:
        db.executescript(f"""BEGIN;
            INSERT INTO uptime (id, source, address, up, start, stop, epoch)
            VALUES (1, 'door', 'door', 1, {start}, {start + step * visits}, {start});
            WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {visits}) INSERT INTO visits
            SELECT i, 'door', 1, {start} + {step} * i, {start} + {step} * i + 3, 70, 75,
                '{{"main": 70}}', 'closed' FROM n;
            INSERT INTO crossings SELECT person, source, 'door', 'in', first_seen + 1 FROM visits;
            INSERT INTO dwell SELECT person, 'till', 2 FROM visits;
            INSERT INTO files SELECT 'a/' || person || '.jpg', source, person, first_seen, last_seen, 1 FROM visits;
            INSERT INTO motion SELECT 1, first_seen - 3, first_seen - 1 FROM visits;
            COMMIT""")

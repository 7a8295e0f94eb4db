from benchmarks.logs import write_log
from surveil.log.review import Filter, list_visits


def test_a_listing_has_the_latest_first_and_counts_them_all(tmp_path):
    write_log(db := tmp_path / "a.db", 20)
    visits, motion = (list_visits(db, Filter(kind=kind), 3) for kind in ("counted", "motion"))
    assert [visit["person"] for visit in visits.visits] == [20, 19, 18]
    assert [span["first_seen"] + 3 for span in motion.visits] == [visit["first_seen"] for visit in visits.visits]
    assert visits.matching == motion.matching == 20

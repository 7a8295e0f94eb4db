"""A cascade that is trained for one occlusion or pose, against the McCascade (figures 5, 19 and 25).

Both sides have the paper's nine levels and 5,000 samples of each class, so that only the method differs.
"""

import logging
from dataclasses import replace

from surveil.evaluation.tables import Table
from surveil.experiments.lab import Findings, Lab, together
from surveil.experiments.poses import turned_cascade, turned_set
from surveil.training.recipe import Derived

log = logging.getLogger(__name__)

LEVELS, SAMPLES = 9, 5000


def specific(lab: Lab) -> Findings:
    count = lab.count(SAMPLES, 1000)
    changes = {"levels": lab.recipe.model_dump()["levels"][:LEVELS], "positives": count, "negatives": count}
    upright = lab.train("nine levels", changes)
    cases = [
        ("lower", Derived(occlusion="lower"), lab.sampled(lab.open_set("masks"))),
        ("yaw 45", Derived(yaw=45, axes=turned_cascade(lab, 45).rotation.axes), turned_set(lab, 45)),
    ]
    parts, rows = [], []
    for name, derived, labelled in cases:
        trained_name = f"nine levels trained for {name}"
        if not lab.notebook.has_model(trained_name) and not lab.data.renderer(upright.main.weak.geometry).has_faces_for(
            derived
        ):
            log.warning("Too few training faces have points and that pose to train for %s; it is left out", name)
            continue
        adapted = lab.derive(f"nine levels adapted to {name}", upright, derived)
        trained = lab.train(trained_name, changes, derived.model_copy(update={"share": 1}))
        models = {
            "upright, nine levels": upright,
            "its McCascade": replace(adapted, cascades=adapted.cascades[-1:]),
            "specific cascade": trained,
        }
        parts.append(lab.compare(labelled, models))
        rows.append([name, adapted.card["seconds"], trained.card["seconds"]])
    times = Table("Processor seconds to make each", ["for", "McCascade", "specific cascade"], rows)
    return together([*parts, Findings([times])])

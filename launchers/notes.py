"""Notes on a study and its trials, which optuna-dashboard shows on their pages."""

import optuna
from optuna.trial import TrialState

from bidexp.analysis.findings import Findings
from bidexp.analysis.markdown import escaped
from bidexp.config.keys import label

#: The longest system attribute that every storage takes.
_LONGEST = 2045


def write_note(study: optuna.Study, text: str, trial_id: int | None = None) -> None:
    """As `optuna_dashboard.save_note`, which reads all of a study's notes to write one."""
    prefix = "dashboard" if trial_id is None else f"dashboard:{trial_id}"
    # Stored as JSON, in which a character may take six.
    escapes = sum(not character.isascii() for character in text[:_LONGEST])
    body = text[: max(_LONGEST - 5 * escapes, _LONGEST // 6)]
    study._storage.set_study_system_attr(study._study_id, f"{prefix}:note_ver", 1)
    study._storage.set_study_system_attr(study._study_id, f"{prefix}:note_str:0", body)


def note_conclusion(study: optuna.Study, findings: Findings) -> None:
    """Name the winner, and say why if it is not the dashboard's best trial."""
    trials = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
    problems = {trial.system_attrs.get("problem") for trial in trials}
    for conclusion in findings.winners:
        assert conclusion.winner is not None
        record = conclusion.winner.job.record
        own = [trial for trial in trials if _cell(trial).items() <= record.cell.items()]
        held_out = record.cell.get("stage") == "holdout"
        if not own or not (held_out or conclusion.winner.problem.key in problems):
            continue
        winner = own[-1]
        name = label(record.config.method | _cell(winner))
        text = f"The winner is trial {winner.number}: {name}."
        if len(study.directions) == 1 and study.best_trial.number != winner.number:
            text += (
                f" Trial {study.best_trial.number} is best on the search's own data, where luck "
                "helped to pick it. The best trials were rerun on held-out data, and that decided."
                if held_out
                else f" Trial {study.best_trial.number} ran under other settings, or ties with it."
            )
        study.set_user_attr("winner", text)
        # The dashboard raises the version when the user edits the note, which is then theirs.
        attributes = study._storage.get_study_system_attrs(study._study_id)
        if attributes.get("dashboard:note_ver", 1) == 1:
            write_note(study, f"{escaped(text)}\n\n{escaped(conclusion.text)}")
        return


def _cell(trial: optuna.trial.FrozenTrial) -> dict[str, object]:
    cell = trial.system_attrs["record"].get("cell", {"unknown": True})
    return {key: value for key, value in cell.items() if key != "stage"}

"""One trial of a sweep: pretraining, fine-tuning, more rounds and a test, each resumable."""

import csv
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

from dental_lightning.datasets.synthetic.layouts import synthesize
from dental_lightning.errors import DentalError
from dental_lightning.runtime.files import digest, file_digest, write_whole
from dental_lightning.training.runs.configs import BEST, find_config, under_agent
from dental_lightning.training.sweeps.finished import Finished

_OWN = {
    "pretrain_config", "finetune_config", "pretraining", "retraining", "self_training", "test",
    "synthetic", "seed", "out", "core_minutes",
}  # fmt: skip
_PREFIXES = ("pretrain", "finetune", "retrain")
_PRETRAINING_SHARE = 0.2  # of `core_minutes`


def parse_options(words: list[str]) -> dict[str, str]:
    """`--key=value` and `--key value`. A later one replaces an earlier one of its key."""
    options: dict[str, str] = {}
    rest = iter(words)
    for word in rest:
        key, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("--") or not (equals or (value := next(rest, ""))):
            raise DentalError(f"Expected --KEY=VALUE, not {word!r}")
        options.pop(key, None)
        options[key] = value
    return options


@dataclass(frozen=True)
class Trial:
    """`pretrain.KEY`, `finetune.KEY` and `retrain.KEY` go to that stage, and other keys to all.

    The rounds of retraining, `retrain1` and on, also take the options of `finetune`.
    """

    options: dict[str, str]
    out: Path

    @property
    def stages(self) -> list[str]:
        """Those that train, in their order."""
        rounds = self.options.get("retraining", str(int(self._is_on("self_training", False))))
        if not rounds.isdecimal():
            raise DentalError(f"retraining must be a number of rounds, not {rounds!r}")
        pretrains = self._is_on("pretraining", bool(self.config("pretrain")))
        later = [f"retrain{number + 1}" for number in range(int(rounds))]
        return ["pretrain"] * pretrains + ["finetune", *later]

    def run(self) -> dict[str, float]:
        """Run what has not ended, and return the figures of the last stage's best epoch."""
        if self._is_on("synthetic", False):
            synthesize(self.out / "jaws", "3d-iosseg", patients=12, faces=4000, seed=0)
        run = None
        for stage in self.stages:
            run = self._finished_run(stage) or self._fit(stage, run)
        assert run
        if self._is_on("test", False) and not self._finished_run("test"):
            words = [f"--config={run / 'config.yaml'}", f"--ckpt_path={run / BEST}"]
            self._command("test", "test", words)
        figures = self.figures()
        assert figures
        self.note_end()
        if under_agent():
            from dental_lightning.training.runs.tracking import end_trial

            end_trial(run, figures)
        return figures

    def runs(self) -> dict[str, Path] | None:
        """The runs that scored `val` and, if asked for, `test`. None until the trial has ended."""
        stages = {"val": self.stages[-1]} | ({"test": "test"} if self._is_on("test", False) else {})
        runs = {part: run for part, stage in stages.items() if (run := self._finished_run(stage))}
        return runs if len(runs) == len(stages) else None

    def note_end(self) -> None:
        runs = {
            part: Path(os.path.relpath(run, self.out)).as_posix()
            for part, run in (self.runs() or {}).items()
        }
        options = {key: value for key, value in self.options.items() if key not in ("test", "out")}
        Finished(options, runs, time.time()).save(self.out)

    def figures(self) -> dict[str, float] | None:
        """As from `run`, or None if the trial has not ended."""
        figures: dict[str, float] = {}
        for part, run in (self.runs() or {}).items():
            with (run / "metrics.csv").open(newline="") as file:
                epochs = [row for row in csv.DictReader(file) if row.get(f"{part}/miou")]
            if not epochs:
                raise DentalError(f"{run} has no {part}/miou: it needs {part} scans with labels")
            ranks = [float(row[f"{part}/miou"]) for row in epochs]
            best = epochs[ranks.index(max(ranks))]
            kept = [key for key in best if key.startswith(f"{part}/") and "/iou_" not in key]
            figures |= {key: float(best[key]) for key in kept if best[key]}
        return figures or None

    def folder(self, stage: str) -> Path:
        """Named after all that decides the stage, so that trials share equal stages."""
        stages = [*self.stages, "test"]
        builds_on = stage != stages[0] and self.folder(stages[stages.index(stage) - 1]).name
        words = self._words(stage) if stage != "test" else []
        configs = [
            Path(find_config(w.removeprefix("--config=")))
            for w in words
            if w.startswith("--config=")
        ]
        if absent := [str(config) for config in configs if not config.is_file()]:
            raise DentalError(f"There is no config {absent[0]}")
        if stage.startswith("retrain"):
            words.append(f"self_training={self._is_on('self_training', False)}")
        return self.out / f"{stage}-{digest(words, [*map(file_digest, configs)], builds_on)[:10]}"

    def _fit(self, stage: str, earlier: Path | None) -> Path:
        words, folder = self._words(stage), self.folder(stage)
        if earlier and stage == "finetune":
            words.append(f"--model.encoder={earlier / BEST}")
        elif earlier:
            from dental_lightning.training.export import export

            export(earlier / BEST, model := folder / "start.safetensors")
            words += ["--model.encoder=null", f"--model.weights={model}"]
            words += [f"--data.teacher={model}"] * self._is_on("self_training", False)
        if stopped := sorted(folder.rglob("last.ckpt"), key=os.path.getmtime):
            words.append(f"--ckpt_path={stopped[-1]}")
        done = self._command("fit", stage, words)
        # Nothing will resume from these, and at the papers' sizes each takes gigabytes.
        for checkpoint in list(folder.rglob("*.ckpt")):
            if not checkpoint.samefile(done / BEST):
                checkpoint.unlink()
        return done

    def _command(self, command: str, stage: str, words: list[str]) -> Path:
        from dental_lightning.training.runs.command import run

        folder = self.folder(stage)
        words = [command, *words, f"--trainer.default_root_dir={folder}"]
        if under_agent():
            prefix = "" if stage in (self.stages[-1], "test") else stage
            words += ["--config=configs/wandb.yaml", f"--trainer.logger.prefix={prefix}"]
        done = Path(run(words).trainer.log_dir or "")
        write_whole(folder / "finished.json", json.dumps(os.path.relpath(done, folder)).encode())
        return done

    def _finished_run(self, stage: str) -> Path | None:
        mark = self.folder(stage) / "finished.json"
        return mark.parent / json.loads(mark.read_bytes()) if mark.is_file() else None

    def config(self, stage: str) -> str | None:
        """Unless another is given, `NAME_finetune.yaml` pretrains by `NAME.yaml` beside it."""
        tuning = self.options.get("finetune_config")
        if stage != "pretrain" or not tuning:
            return tuning
        twin = tuning.replace("_finetune.yaml", ".yaml")
        is_there = twin != tuning and Path(find_config(twin)).is_file()
        return self.options.get("pretrain_config", twin if is_there else None)

    def _words(self, stage: str) -> list[str]:
        prefixes = ("finetune", "retrain") if stage.startswith("retrain") else (stage,)
        if not (config := self.config(stage)):
            raise DentalError(f"A trial needs --{prefixes[0]}_config FILE")
        words = [f"--config={config}", f"--seed_everything={self.options.get('seed', 0)}"]
        if self._is_on("synthetic", False):
            words.append(f"--data.root={self.out.resolve() / 'jaws'}")
        words += self._budget(stage)
        # The options of the later rounds come last, to override those of the first.
        for key in sorted(self.options, key=lambda key: key.startswith("retrain.")):
            first, _, rest = key.partition(".")
            if first in prefixes or (first not in _PREFIXES and key not in _OWN):
                words.append(f"--{rest if first in prefixes else key}={self.options[key]}")
        return words

    def _budget(self, stage: str) -> list[str]:
        """The options that end a stage when it has had its share of `core_minutes`."""
        if (minutes := self.options.get("core_minutes")) is None:
            return []
        if not minutes.replace(".", "", 1).isdecimal() or not float(minutes):
            raise DentalError(f"core_minutes must be a number above 0, not {minutes!r}")
        rounds = [name for name in self.stages if name != "pretrain"]
        pretraining = _PRETRAINING_SHARE * ("pretrain" in self.stages)
        share = pretraining if stage == "pretrain" else (1 - pretraining) / len(rounds)
        return [
            "--trainer.max_epochs=-1",
            "--trainer.max_steps=-1",
            "--model.schedule=cosine",
            "--trainer.callbacks+=dental_lightning.training.schedule.CoreTime",
            f"--trainer.callbacks.minutes={share * float(minutes):.4f}",
        ]

    def _is_on(self, key: str, default: bool) -> bool:
        if (value := self.options.get(key, str(default)).lower()) not in ("true", "false"):
            raise DentalError(f"{key} must be true or false, not {value!r}")
        return value == "true"

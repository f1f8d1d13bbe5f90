"""`fit`, `validate` and `test`: LightningCLI, with a run folder and the next command to type."""

import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
import yaml
from jsonargparse import ArgumentError
from lightning import Trainer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import Logger, WandbLogger
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from dental_lightning.errors import BadFile, DentalError, MissingData
from dental_lightning.runtime.memory import reuse_freed_memory
from dental_lightning.training.checkpoints import LINEAGE_KEY, check_fit, read_checkpoint
from dental_lightning.training.datamodules import ScanDataModule
from dental_lightning.training.runs.configs import (
    find_config,
    listed,
    refuse_repeated_keys,
    run_name,
)
from dental_lightning.training.runs.folder import BestAndLast, RunLogger
from dental_lightning.training.runs.messages import plain_error, quieten
from dental_lightning.training.runs.next_step import next_command, synthetic_command
from dental_lightning.training.runs.pictures import Pictures
from dental_lightning.training.runs.precision import default_precision
from dental_lightning.training.runs.scores import before_and_after
from dental_lightning.training.runs.tracking import end_run, private_logger, without_names
from dental_lightning.training.segmentation import Segmentation
from dental_lightning.training.task import Task


def run(arguments: list[str]) -> "TrainingCommand":
    """Run `fit`, `validate` or `test` with the options that follow it."""
    if len(arguments) == 1:
        raise DentalError(
            f"{arguments[0]} needs a config, such as --config configs/compact/cmae.yaml"
        )
    quieten()
    reuse_freed_memory()
    try:
        command = TrainingCommand(arguments)
    except ArgumentError as error:
        raise plain_error(error) from None
    except MissingData as error:
        hint = synthetic_command(_values(arguments, "--config"))
        raise DentalError(f"{error}\nOr try synthetic jaws:\n  {hint}") from None
    end_run(command.trainer)
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        # Left to the interpreter's exit, gloo's threads can abort a process that has done well.
        command.trainer.strategy.barrier()
        torch.distributed.destroy_process_group()
    return command


class TrainingCommand(LightningCLI):
    model: Task

    def __init__(self, arguments: list[str]) -> None:
        self.first_config = next(iter(_values(arguments, "--config")), "run")
        arguments = [find_config(word) for word in _separate(arguments)]
        for config in _values(arguments, "--config"):
            refuse_repeated_keys(Path(config))
        super().__init__(
            Task,
            ScanDataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            seed_everything_default=0,
            trainer_defaults={
                "default_root_dir": "runs",
                # Lightning would pick Apple's GPU, on which no network has been tried.
                "accelerator": "cpu" if sys.platform == "darwin" else "auto",
                # A logged step waits for the GPU.
                "log_every_n_steps": 10 if torch.cuda.is_available() else 1,
                "num_sanity_val_steps": 0,
            },
            parser_kwargs={"prog": "dental-lightning", "exit_on_error": False},
            args=arguments,
        )

    @staticmethod
    def subcommands() -> dict[str, set[str]]:
        commands = LightningCLI.subcommands()
        return {name: commands[name] | {"weights_only"} for name in ("fit", "validate", "test")}

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.set_defaults({"data": {"class_path": f"{ScanDataModule.__module__}.ScanDataModule"}})
        parser.add_argument(
            "--share_pictures",
            type=bool,
            default=False,
            help="Send pictures of patients' scans to the loggers too, such as W&B.",
        )

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        try:
            super().parse_arguments(parser, args)
        except UnicodeDecodeError:
            raise DentalError(f"Save {' and '.join(_values(args, '--config'))} as UTF-8") from None
        # Lightning would next build the classes that a checkpoint names. Only a config may.
        options = self.config[self.config.subcommand]
        self._hidden_checkpoint, options.ckpt_path = options.ckpt_path, None

    @property
    def options(self) -> Any:
        return self.config[self.subcommand]

    def before_instantiate_classes(self) -> None:
        trainer, self.options.ckpt_path = self.options.trainer, self._hidden_checkpoint
        trainer.precision = trainer.precision or default_precision(trainer.accelerator)
        if self.options.ckpt_path:  # it holds all weights
            for key in {"encoder", "weights"} & set(self.options.model.init_args.keys()):
                self.options.model.init_args[key] = None
        if self.subcommand != "fit" and self.options.data.init_args.get("teacher"):
            self.options.data.init_args.teacher = None  # only training needs its file
        if not self.options.ckpt_path and self.subcommand != "fit":
            raise DentalError(f"{self.subcommand} needs trained weights: add --ckpt_path FILE")
        if self.options.model.init_args.get("weights") and not trainer.num_sanity_val_steps:
            trainer.num_sanity_val_steps = -1  # a whole validation, for the figures before

    def instantiate_classes(self) -> None:
        try:
            super().instantiate_classes()
        except (ValueError, MisconfigurationException) as error:
            raise plain_error(error) from None

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        if self.options.ckpt_path:
            self._check_checkpoint(Path(self.options.ckpt_path))
        trainer = self.config_init[self.subcommand].trainer
        callbacks = listed(trainer.callbacks)
        if not trainer.fast_dev_run:
            callbacks.append(Pictures(self.options.share_pictures))
            if trainer.enable_checkpointing is not False:
                callbacks.append(BestAndLast())
        return super().instantiate_trainer(
            logger=self._loggers(trainer), callbacks=callbacks, **kwargs
        )

    def _loggers(self, trainer: Any) -> list[Logger]:
        """Ours, whose folder is the run's as it comes first, and then the config's."""
        name, stage = run_name(self.first_config, trainer.default_root_dir), str(self.subcommand)
        own = RunLogger(trainer.default_root_dir, name if stage == "fit" else f"{name}_{stage}")
        if stage == "fit" and not self.model.uses_labels:
            stage = "pretrain"
        loggers: list[Logger] = [own]
        stated = listed(self.options.trainer.logger)
        for logger, settings in zip(listed(trainer.logger), stated, strict=True):
            if isinstance(logger, WandbLogger):
                logger = private_logger(logger, settings.as_dict(), own, self.model.lineage, stage)
            if isinstance(logger, Logger):
                loggers.append(logger)
        return loggers

    def _check_checkpoint(self, path: Path) -> None:
        record, checkpoint = read_checkpoint(path)
        if record.task != self.model.record.task:
            raise BadFile(
                path,
                f"it is of {record.task}, and the config is for {self.model.record.task}. "
                "--model.encoder starts from a pretrained encoder",
            )
        check_fit(record, self.model.record.backbone, path)
        if self.subcommand == "fit" and "optimizer_states" not in checkpoint:
            raise BadFile(path, "it holds weights only; a run resumes from its last.ckpt")
        self.model.lineage = str(checkpoint.get(LINEAGE_KEY, self.model.lineage))

    def fit(self, **options: Any) -> None:
        getattr(self.trainer, str(self.subcommand))(**options, weights_only=True)

    validate = test = fit

    def before_fit(self) -> None:
        settings = yaml.safe_load(self._parser(self.subcommand).dump(self.options))
        for logger in self.trainer.loggers:
            logger.log_hyperparams({type(self.model).__name__: without_names(settings)})

    before_validate = before_test = before_fit

    def after_fit(self) -> None:
        folder = Path(self.trainer.log_dir or "")
        if self.trainer.is_global_zero and (folder / "checkpoints").is_dir():
            command = next_command(
                self.first_config, self.options, self.model, self.datamodule, folder
            )
            if isinstance(self.model, Segmentation) and self.model.scores_before:
                print(before_and_after(self.model.scores_before, folder))
            print(f"The run is in {folder}. Next:\n  {command}")

    def after_test(self) -> None:
        folder = self.trainer.log_dir
        if self.trainer.is_global_zero:
            print(f"The figures and pictures are in {folder}")

    after_validate = after_test


def _separate(arguments: list[str]) -> list[str]:
    """`--config=FILE` as two words."""
    return [
        part
        for word in arguments
        for part in (word.split("=", 1) if word.startswith("--config=") else [word])
    ]


def _values(arguments: list[str], option: str) -> list[str]:
    words = _separate(arguments)
    return [value for word, value in pairwise(words) if word in (option, option[1:3])]

"""Estimates of a job's time, memory and disk, from model and data size or `check`'s timings."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from winning_tickets.files import Json, read_optional_json
from winning_tickets.jobs.paces import Pace, read_paces
from winning_tickets.jobs.speeds import CAUTIOUS, Speeds
from winning_tickets.pruning.criteria import (
    ROWS_TO_SCORE_ON,
    TEXTS_IN_A_BATCH,
    TOKENS_IN_A_PART,
    magnitude,
)
from winning_tickets.settings.values import EXPORT_FORMATS
from winning_tickets.stages.inputs import Tokens
from winning_tickets.stages.run import Run
from winning_tickets.study.analyses import Inference, Latency, Shipped
from winning_tickets.study.model_sizes import BERT_BASE, size_of
from winning_tickets.study.plan import Study

_OVERHEAD_SECONDS_PER_TEXT = 3e-4
# torch.compile takes up to a minute and saves up to a fifth of a run, whose time we overestimate.
_MIN_SECONDS_TO_COMPILE = 1800
_BASE_MB = 1500
_CUDA_MB = 2500
_WORKER_MB = 600
_MEASURED_MEMORY_HEADROOM = 1.25
# Below this size, a second run makes better use of a core than a second thread does.
_SMALL_MODEL_PARAMETERS = 5e6
# A CPU's time and memory grow linearly with the tokens, so `check` need not try a larger batch.
CHECKED_CPU_TOKENS = 4096
# Each export is timed on so many texts at each batch size, so many times.
TIMED_TEXTS, TIMED_ROUNDS = 64, 3
# On a CPU, a cut run keeps its teacher's hidden states in memory if they take no more than this.
MOST_REMEMBERED_BYTES = 4e9
_BYTES_FOR_A_TOKEN, _TOKENS_IN_A_TEXT = 4, 25
# Cutting passes a sample through both models in each of its stages.
_TOKEN_EQUIVALENTS_OF_A_CUT = 400_000


@dataclass(frozen=True)
class RunCost:
    run: Run
    model: Json
    tokens: Json
    compile: bool | Literal["always"] = field(default=False, kw_only=True)
    paces: list[Pace] = field(default_factory=list, kw_only=True)
    speeds: Speeds = field(default=CAUTIOUS, kw_only=True)
    is_guessed: bool = field(default=False, kw_only=True)

    @classmethod
    def of(cls, study: Study, run: Run) -> Self | None:
        """None until the model is fetched and the data is tokenized."""
        try:
            model, tokens = study.summary(run.tokens.model), study.summary(run.tokens)
        except FileNotFoundError:
            return None
        paces = read_paces(study, run.tokens.model)
        return cls(run, model, tokens, compile=study.config.compile, paces=paces)

    @classmethod
    def likely(cls, study: Study, run: Run, speeds: Speeds) -> Self:
        return replace(cls.of(study, run) or cls._guessed(study, run), speeds=speeds)

    @classmethod
    def _guessed(cls, study: Study, run: Run) -> Self:
        """From the sizes of the raw files, as if they held short English texts."""
        size = size_of(run.tokens.model, study.results) or BERT_BASE
        model = {"parameters": size.parameters, "prunable_parameters": size.prunable_parameters}
        splits = run.tokens.cleaned.splits
        all_tokens = 1e6 * _raw_mb(study.owner_of(splits)) / _BYTES_FOR_A_TOKEN
        shares = {"validation": splits.split.validation, "test": splits.split.test}
        shares["train"] = 1 - sum(shares.values())
        tokens = {split: share * all_tokens for split, share in shares.items()}
        rows = {split: max(1, count / _TOKENS_IN_A_TEXT) for split, count in tokens.items()}
        longest = run.training.max_length
        return cls(
            run, model, {"tokens": tokens, "rows": rows, "longest": longest}, is_guessed=True
        )

    def threads(self, gpu: bool) -> int:
        return int(min(training_threads(self.model, gpu), self.speeds.cores))

    @property
    def steps(self) -> int:
        rows: float = self.tokens["rows"]["train"] * self.run.train_fraction
        return math.ceil(self._epochs * math.ceil(rows / self.run.training.batch_size))

    @property
    def _epochs(self) -> float:
        return self.run.training.epochs * (self.run.stop or 1)

    @property
    def _training_token_equivalents(self) -> float:
        """The run's work in training tokens. A token with only a forward pass counts as a third."""
        tokens, epochs = self.tokens["tokens"], self._epochs
        trained: float = epochs * tokens["train"] * self.run.train_fraction
        forward_only: float = (epochs + 1) * tokens["validation"] + tokens["test"]
        if self.run.teacher:
            forward_only += trained
        if self.run.cut:
            trained *= 1 - self.run.sparsity
        cutting = min(_TOKEN_EQUIVALENTS_OF_A_CUT, 4 * tokens["train"]) if self.run.cut else 0
        # A criterion other than magnitude may pass a sample of the rows through the model.
        sample = min(1, ROWS_TO_SCORE_ON / self.tokens["rows"]["train"]) * tokens["train"]
        scoring: float = sample if self._has_a_criterion_of_choice else 0
        return trained + forward_only / 3 + cutting + scoring

    @property
    def _has_a_criterion_of_choice(self) -> bool:
        mask = self.run.mask
        return bool(mask and not self.run.ramp and mask.criterion not in (None, magnitude))

    def seconds(self, gpu: bool) -> float:
        """The run time, assuming no early stopping."""
        if pace := self._pace(gpu):
            return self._seconds_at(pace)
        return self._calculated_seconds(gpu)

    def _calculated_seconds(self, gpu: bool) -> float:
        flop: float = 6 * self.model["prunable_parameters"] * self._training_token_equivalents
        speeds, steps = self.speeds, self.steps
        if gpu:
            computing = flop / speeds.gpu_flops + steps * speeds.gpu_seconds_per_step
            return speeds.start_seconds + computing
        updates: float = steps * self.model["parameters"] * speeds.cpu_seconds_per_weight_and_step
        computing = (flop / speeds.cpu_flops_per_thread + updates) / self.threads(gpu)
        return speeds.start_seconds + computing + steps * speeds.cpu_seconds_per_step

    def forward_seconds(
        self, tokens: float, gpu: bool = False, threads: int | None = None
    ) -> float:
        on_cpus = self.speeds.cpu_flops_per_thread * (threads or self.threads(gpu))
        flop: float = 2 * self.model["prunable_parameters"] * tokens
        return flop / (self.speeds.gpu_flops if gpu else on_cpus)

    def inference_seconds(self, texts: int, gpu: bool) -> float:
        tokens = texts * self.tokens["tokens"]["test"] / self.tokens["rows"]["test"]
        overhead = self.speeds.start_seconds + texts * _OVERHEAD_SECONDS_PER_TEXT
        return overhead + self.forward_seconds(tokens, gpu)

    def shipping_seconds(self, batch_sizes: tuple[int, ...]) -> float:
        tokens, speeds = self.tokens["tokens"], self.speeds
        passed = (2 + 2 * len(batch_sizes)) * (tokens["validation"] + tokens["test"])
        return speeds.start_seconds + speeds.export_seconds + self.forward_seconds(passed)

    def timing_seconds(self, batch_sizes: tuple[int, ...], threads: int) -> float:
        texts = TIMED_ROUNDS * len(EXPORT_FORMATS) * sum(max(n, TIMED_TEXTS) for n in batch_sizes)
        return self.forward_seconds(texts * self.tokens["longest"], threads=threads)

    def _seconds_at(self, pace: Pace) -> float:
        """A larger batch than the measured one takes longer. A smaller one may not be faster."""
        steps = max(self.steps, self._training_token_equivalents / pace.step_tokens)
        return pace.start_seconds + steps * pace.step_seconds

    @property
    def compiles(self) -> bool:
        """Whether a GPU run uses torch.compile. Under `compile: true`, only if that saves time."""
        if self.run.cut or self.run.is_given:
            # A cut model's layers all differ in shape, so each would be compiled anew.
            return False
        if self.compile is not True:
            return self.compile == "always"
        seconds = {pace.compiled: self._seconds_at(pace) for pace in self.paces if pace.gpu}
        if len(seconds) == 2:
            return seconds[True] < seconds[False]
        return self._calculated_seconds(gpu=True) > _MIN_SECONDS_TO_COMPILE

    def _pace(self, gpu: bool) -> Pace | None:
        return next((p for p in self.paces if (p.gpu, p.compiled) == (gpu, self.compiles)), None)

    def memory_mb(self, gpu: bool) -> float:
        run, pace = self.run, self._pace(gpu)
        # Counted in fp32 copies of the model. Resuming holds the weights, the best weights and
        # AdamW's two moments twice (mapped from the file, and cloned). The gradients are the ninth.
        copies = 9 + (1 if run.teacher else 0) + (3 if run.training.averaging else 0)
        batch_tokens = run.training.batch_size * self.tokens["longest"]
        if self._has_a_criterion_of_choice:
            scored = min(TOKENS_IN_A_PART, TEXTS_IN_A_BATCH * self.tokens["longest"])
            batch_tokens = max(batch_tokens, scored)
        base: float = _BASE_MB + (_CUDA_MB if gpu else 0)
        if pace:
            # The measured peak covers resuming and a mask, but not the best weights (three copies).
            base = _MEASURED_MEMORY_HEADROOM * pace.memory_mb
            copies -= 6
            batch_tokens = max(0, batch_tokens - pace.step_tokens)
        elif run.mask:
            copies += 1
        state = copies * 4 * self.model["parameters"]
        data = 4 * sum(self.tokens["tokens"].values()) + 100 * sum(self.tokens["rows"].values())
        activations = 0 if gpu else _activation_bytes(self.model, batch_tokens)
        if run.cut and not gpu:
            # A token's hidden states are at most one bf16 value for every 1,500 weights.
            states = 2 * self.tokens["tokens"]["train"] * self.model["prunable_parameters"] / 1500
            activations += min(states, MOST_REMEMBERED_BYTES)
        return float(base + (state + data + activations) / 1e6)

    @property
    def disk_bytes(self) -> int:
        masked = self.model["parameters" if self.run.prunes_embeddings else "prunable_parameters"]
        mask = masked // 8 if self.run.mask else 0
        predictions = 20 * (self.tokens["rows"]["validation"] + self.tokens["rows"]["test"])
        return int(4 * self.model["parameters"] + mask + predictions)


@dataclass(frozen=True)
class InferenceCost(RunCost):
    """The cost of explaining a run, which needs no more threads or memory than training it."""

    texts: int

    def seconds(self, gpu: bool) -> float:
        return self.inference_seconds(self.texts, gpu)


def job_cost(study: Study, stage: Run | Inference) -> RunCost | None:
    if isinstance(stage, Run):
        return RunCost.of(study, stage)
    cost = RunCost.of(study, stage.run)
    return InferenceCost(cost.run, cost.model, cost.tokens, stage.texts) if cost else None


def shipping_threads(study: Study, shipped: Shipped) -> int:
    cost = RunCost.of(study, shipped.run)
    return cost.threads(gpu=False) if cost else 1


def shipping_seconds_and_mb(study: Study, shipped: Shipped) -> tuple[float, float]:
    if not (cost := RunCost.of(study, shipped.run)):
        return CAUTIOUS.start_seconds, _BASE_MB
    sizes = shipped.batch_sizes
    return cost.shipping_seconds(sizes), _BASE_MB + _serving_mb(cost, sizes, copies=8)


def timing_seconds_and_mb(study: Study, latency: Latency) -> tuple[float, float]:
    """The job holds all exports in memory at once."""
    seconds, memory_mb = CAUTIOUS.start_seconds, float(_BASE_MB)
    for shipped in latency.shipped:
        if cost := RunCost.of(study, shipped.run):
            seconds += cost.timing_seconds(shipped.batch_sizes, latency.threads)
            memory_mb += _serving_mb(cost, shipped.batch_sizes, copies=3)
    return seconds, memory_mb


def _serving_mb(cost: RunCost, batch_sizes: tuple[int, ...], copies: int) -> float:
    # Without a backward pass, a tenth of the activations is held at once.
    activations = _activation_bytes(cost.model, max(32, *batch_sizes) * cost.tokens["longest"]) / 10
    return float(copies * 4 * cost.model["parameters"] + activations) / 1e6


def training_threads(model: Json, gpu: bool) -> int:
    if gpu:
        return 2
    return 1 if model["prunable_parameters"] < _SMALL_MODEL_PARAMETERS else 4


def check_threads(study: Study, gpu: bool) -> int:
    return max((training_threads(model, gpu) for model in _fetched_models(study)), default=1)


def check_memory_mb(study: Study, gpu: bool) -> float:
    """`check` reads the data in one process, and trains the largest model in another."""
    tokens, models = 0 if gpu else CHECKED_CPU_TOKENS, _fetched_models(study)
    training = (10 * 4 * m["parameters"] + _activation_bytes(m, tokens) for m in models)
    return float(
        2 * _BASE_MB
        + 20 * _raw_mb(study)
        + (_CUDA_MB if gpu else 0)
        + max(training, default=0) / 1e6
    )


def _activation_bytes(model: Json, tokens: int) -> float:
    """The backward pass needs about one fp32 activation per token for every 400 weights."""
    return float(4 * tokens * model["prunable_parameters"] / 400)


def _fetched_models(study: Study) -> list[Json]:
    return [study.summary(model) for model in study.models.values() if study.marker(model).exists()]


def preparing_seconds(study: Study, speeds: Speeds = CAUTIOUS) -> float:
    """The time of a job that splits, cleans or tokenizes."""
    return speeds.start_seconds + speeds.seconds_per_raw_mb * _raw_mb(study)


def preparing_memory_mb(study: Study) -> float:
    return _BASE_MB + 20 * _raw_mb(study) + _WORKER_MB * (cleaning_threads(study) - 1)


def tokenizing_memory_mb(study: Study, tokens: Tokens) -> float:
    """A given model is loaded twice, to hold it to plain transformers."""
    model = read_optional_json(study.marker(tokens.model)) if tokens.max_length is None else {}
    return float(preparing_memory_mb(study) + 4 * 4 * model.get("parameters", 0) / 1e6)


def cleaning_threads(study: Study) -> int:
    """A worker takes seconds to load its word lists, so small data is cleaned without workers."""
    return min(4, 1 + int(_raw_mb(study) / 10))


def _raw_mb(study: Study) -> float:
    """The uncompressed size of the largest data set, if compressed formats expand fourfold."""
    compressed = (".gz", ".parquet", ".pq", ".xlsx", ".xlsm")
    sizes = {
        path: source.size * (4 if path.lower().endswith(compressed) else 1)
        for path, source in study.sources.items()
    }
    return max(sum(map(sizes.__getitem__, one.config.data_paths)) for one in study.sets) / 1e6

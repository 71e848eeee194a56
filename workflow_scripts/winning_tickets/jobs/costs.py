"""Estimates of a run's time, memory and disk, from model and data size or `check`'s timings."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from winning_tickets.artifacts.inputs import Pretrained, Splits, UnlabelledTokens
from winning_tickets.artifacts.run import Run
from winning_tickets.config.data import SPLITS
from winning_tickets.files import Json
from winning_tickets.jobs.speeds import CAUTIOUS, Speeds
from winning_tickets.jobs.throughput import Throughput, read_throughputs
from winning_tickets.plan.model_sizes import BERT_BASE, size_in_hub_cache, size_of
from winning_tickets.plan.study import Study
from winning_tickets.pruning import criteria
from winning_tickets.pruning.cuts import Narrowed
from winning_tickets.training.budgets import MOST_REMEMBERED_BYTES

# torch.compile takes up to a minute and saves up to a fifth of a run, whose time we overestimate.
_MIN_SECONDS_TO_COMPILE = 1800
BASE_MB = 1500
CUDA_MB = 2500
_MEASURED_MEMORY_HEADROOM = 1.25
# Below this size, a second run makes better use of a core than a second thread does.
_SMALL_MODEL_PARAMETERS = 5e6
_BYTES_FOR_A_TOKEN, _TOKENS_IN_A_TEXT = 4, 25
# Cutting passes a sample through both models in each of its stages.
_TOKEN_EQUIVALENTS_OF_A_CUT = 400_000
# Of a token's hidden states in a model as wide as BERT-base. Projected ones are also in 8 bits.
_WEIGHTS_FOR_A_REMEMBERED_BYTE, _NARROW_STATES_ARE_SMALLER = 5000, 8


@dataclass(frozen=True)
class RunCost:
    run: Run
    model: Json
    tokens: Json
    compile: bool | Literal["always"] = field(default=False, kw_only=True)
    throughputs: list[Throughput] = field(default_factory=list, kw_only=True)
    speeds: Speeds = field(default=CAUTIOUS, kw_only=True)
    is_guessed: bool = field(default=False, kw_only=True)
    # The "tokens" of `data.unlabelled` and, once they are read, its "longest" text.
    unlabelled: Json = field(default_factory=dict, kw_only=True)
    # The model that teaches a student, as `model` has it.
    tutor: Json = field(default_factory=dict, kw_only=True)

    @classmethod
    def of(cls, study: Study, run: Run) -> Self | None:
        """None until the model is fetched and the data is tokenized."""
        try:
            model, tokens = study.summary(run.tokens.model), study.summary(run.tokens)
        except FileNotFoundError:
            return None
        throughputs = read_throughputs(study, run.tokens.model)
        return cls(
            run,
            model,
            tokens,
            compile=study.config.compile,
            throughputs=throughputs,
            unlabelled=_unlabelled(study, run),
            tutor=_tutor(study, run),
        )

    @classmethod
    def likely(cls, study: Study, run: Run, speeds: Speeds) -> Self:
        return replace(cls.of(study, run) or cls._guessed(study, run), speeds=speeds)

    @classmethod
    def _guessed(cls, study: Study, run: Run) -> Self:
        """From the sizes of the raw files, as if they held short English texts."""
        splits = run.tokens.cleaned.splits
        sizes = dict.fromkeys(SPLITS, 0.0)
        for raw in splits.files:
            sizes[raw.split or "train"] += _uncompressed_mb(study)[raw.sha256]
        if splits.for_given_model and len(splits.ready_made) == 1:
            sizes |= dict.fromkeys(["validation", "test"], sizes[splits.ready_made[0]] / 2)
        drawn = {name: getattr(splits.split, name) for name in splits.drawn_from_training}
        shares = drawn | {"train": 1 - sum(drawn.values())}
        sizes |= {name: share * sizes["train"] for name, share in shares.items()}
        tokens = {split: max(1, 1e6 * mb / _BYTES_FOR_A_TOKEN) for split, mb in sizes.items()}
        rows = {split: max(1, count / _TOKENS_IN_A_TEXT) for split, count in tokens.items()}
        counts = {"tokens": tokens, "rows": rows, "longest": run.training.max_length}
        more: Json = {"unlabelled": _unlabelled(study, run), "tutor": _tutor(study, run)}
        return cls(run, _size(study, run.tokens.model), counts, is_guessed=True, **more)

    def threads(self, gpu: bool) -> int:
        return int(min(training_threads(self.model, gpu), self.speeds.cores))

    @property
    def steps(self) -> int:
        rows: float = (
            self.tokens["rows"]["train"] * self._tokens_in_an_epoch / self.tokens["tokens"]["train"]
        )
        return math.ceil(self._epochs * math.ceil(rows / self.run.training.batch_size))

    @property
    def _tokens_in_an_epoch(self) -> float:
        real: float = self.tokens["tokens"][
            "train"
        ] * self.run.train_fraction + self.unlabelled.get("tokens", 0)
        return max(real, self.run.learns_from.least_tokens or 0)

    @property
    def _epochs(self) -> float:
        return self.run.training.epochs * (self.run.stop or 1)

    def _training_token_equivalents(self, gpu: bool) -> float:
        """The run's work in training tokens. A token with only a forward pass counts as a third."""
        tokens, epochs = self.tokens["tokens"], self._epochs
        trained: float = epochs * self._tokens_in_an_epoch
        forward_only: float = (epochs + 1) * tokens["validation"] + tokens["test"]
        if self.tutor:
            times_as_large = self.tutor["prunable_parameters"] / self.model["prunable_parameters"]
            forward_only += self._tokens_in_an_epoch * times_as_large
        elif self.run.teacher:
            forward_only += trained - (0 if gpu else (epochs - 1) * self._remembered_tokens)
        if self.run.is_reshaped:
            trained *= 1 - self.run.sparsity
        cutting = self.run.is_reshaped * min(_TOKEN_EQUIVALENTS_OF_A_CUT, 4 * tokens["train"])
        # A criterion other than magnitude may pass a sample of the rows through the model.
        sample = min(1, criteria.ROWS_TO_SCORE_ON / self.tokens["rows"]["train"]) * tokens["train"]
        scoring: float = sample if self._has_a_criterion_of_choice else 0
        return trained + forward_only / 3 + cutting + scoring

    @property
    def _remembered_tokens(self) -> float:
        """On a CPU, those of an epoch for which the teacher runs only once."""
        if not self.run.is_reshaped:
            return 0
        by_token = self.model["prunable_parameters"] / _WEIGHTS_FOR_A_REMEMBERED_BYTE
        by_token /= _NARROW_STATES_ARE_SMALLER if isinstance(self.run.start, Narrowed) else 1
        return float(min(self._tokens_in_an_epoch, MOST_REMEMBERED_BYTES / by_token))

    @property
    def _has_a_criterion_of_choice(self) -> bool:
        mask = self.run.mask
        return bool(mask and not self.run.ramp and mask.criterion not in (None, criteria.magnitude))

    def seconds(self, gpu: bool) -> float:
        """The run time, assuming no early stopping."""
        if throughput := self._throughput(gpu):
            return self._seconds_at(throughput)
        return self._calculated_seconds(gpu)

    def _calculated_seconds(self, gpu: bool) -> float:
        flop: float = 6 * self.model["prunable_parameters"] * self._training_token_equivalents(gpu)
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

    def _seconds_at(self, throughput: Throughput) -> float:
        """A larger batch than the measured one takes longer. A smaller one may not be faster."""
        tokens = self._training_token_equivalents(throughput.gpu)
        steps = max(self.steps, tokens / throughput.step_tokens)
        return throughput.start_seconds + steps * throughput.step_seconds

    @property
    def compiles(self) -> bool:
        """Whether a GPU run uses torch.compile. Under `compile: true`, only if that saves time."""
        if self.run.is_reshaped or not self.run.trains:
            # A cut model's layers all differ in shape, so each would be compiled anew.
            return False
        if self.compile is not True:
            return self.compile == "always"
        seconds = {one.compiled: self._seconds_at(one) for one in self.throughputs if one.gpu}
        if len(seconds) == 2:
            return seconds[True] < seconds[False]
        return self._calculated_seconds(gpu=True) > _MIN_SECONDS_TO_COMPILE

    def _throughput(self, gpu: bool) -> Throughput | None:
        mode = gpu, self.compiles
        return next((one for one in self.throughputs if (one.gpu, one.compiled) == mode), None)

    def memory_mb(self, gpu: bool) -> float:
        run, throughput = self.run, self._throughput(gpu)
        longest = max(self.tokens["longest"], self.unlabelled.get("longest", 0))
        # Counted in fp32 copies of the model. Resuming holds the weights, the best weights and
        # AdamW's two moments twice (mapped from the file, and cloned). The gradients are the ninth.
        copies = 9 + (1 if run.teacher else 0) + (3 if run.training.averaging else 0)
        batch_tokens = run.training.batch_size * longest
        if self._has_a_criterion_of_choice:
            scored = min(criteria.TOKENS_IN_A_PART, criteria.TEXTS_IN_A_BATCH * longest)
            batch_tokens = max(batch_tokens, scored)
        base: float = BASE_MB + (CUDA_MB if gpu else 0)
        if throughput:
            # The measured peak covers resuming and a mask, but not the best weights (three copies).
            base = _MEASURED_MEMORY_HEADROOM * throughput.memory_mb
            copies -= 6
            batch_tokens = max(0, batch_tokens - throughput.step_tokens)
        elif run.mask:
            copies += 1
        state = copies * 4 * self.model["parameters"] + 3 * 4 * self.tutor.get("parameters", 0)
        data = 4 * sum(self.tokens["tokens"].values()) + 100 * sum(self.tokens["rows"].values())
        data += 20 * max(0, self._tokens_in_an_epoch - self.tokens["tokens"]["train"])
        activations = 0 if gpu else activation_bytes(self.model, batch_tokens)
        if run.is_reshaped and not gpu:
            # A token's hidden states are at most one bf16 value for every 1,500 weights.
            states = 2 * self._tokens_in_an_epoch * self.model["prunable_parameters"] / 1500
            activations += min(states, MOST_REMEMBERED_BYTES)
        return float(base + (state + data + activations) / 1e6)

    @property
    def disk_bytes(self) -> int:
        masked = self.model["parameters" if self.run.prunes_embeddings else "prunable_parameters"]
        mask = masked // 8 if self.run.mask else 0
        predictions = 20 * (self.tokens["rows"]["validation"] + self.tokens["rows"]["test"])
        return int(4 * self.model["parameters"] + mask + predictions)


def _size(study: Study, model: Pretrained) -> Json:
    if study.has(model):
        return study.summary(model)
    size = size_of(model, study.results) or size_in_hub_cache(model) or BERT_BASE
    return {"parameters": size.parameters, "prunable_parameters": size.prunable_parameters}


def _tutor(study: Study, run: Run) -> Json:
    return _size(study, run.first_teacher.tokens.model) if run.is_student else {}


def _unlabelled(study: Study, run: Run) -> Json:
    if not (unlabelled := run.learns_from.unlabelled):
        return {}
    if study.has(unlabelled):
        return study.summary(unlabelled)
    return {"tokens": 1e6 * raw_mb(study, unlabelled) / _BYTES_FOR_A_TOKEN}


def training_threads(model: Json, gpu: bool) -> int:
    if gpu:
        return 2
    return 1 if model["prunable_parameters"] < _SMALL_MODEL_PARAMETERS else 4


def activation_bytes(model: Json, tokens: int) -> float:
    """The backward pass needs about one fp32 activation per token for every 400 weights."""
    return float(4 * tokens * model["prunable_parameters"] / 400)


def raw_mb(study: Study, data: Splits | UnlabelledTokens) -> float:
    sizes = _uncompressed_mb(study)
    return sum(sizes[raw.sha256] for raw in data.files)


def _uncompressed_mb(study: Study) -> dict[str, float]:
    """By digest, if compressed formats expand fourfold."""
    compressed = (".gz", ".parquet", ".pq", ".xlsx", ".xlsm")
    return {
        source.sha256: source.size * (4 if path.lower().endswith(compressed) else 1) / 1e6
        for path, source in study.sources.items()
    }

"""Each private API in `internals/` is still where we expect it, and still means the same."""

import inspect
import re

import pytest
import torch
import transformers as hf
from nltk.corpus import WordNetCorpusReader
from snakemake_executor_plugin_slurm import Executor
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from tests.support.project import Project
from winning_tickets.commands.run import WORKFLOW
from winning_tickets.internals import snakemake_api, text_apis, torch_api, transformers_api
from winning_tickets.models.loading import initial_model

SNAKEFILE = """
from winning_tickets.internals.snakemake_api import SnakemakeProcess

process = SnakemakeProcess(workflow, logger)
process.hide_chatter_if_quiet()
process.after_each_job(lambda: print("A job has ended"))
print("Given:", [path.name for path in process.config_files], process.config_overrides)

onstart:
    process.limit_resources({"licences": 2, "seats": 2})
    print("Facts:", process.is_controller, process.runs_jobs, process.on_cluster)
    print("By time:", process.reruns_by_time_alone)
    arguments = workflow.spawned_job_args_factory.general_args
    before = arguments(workflow.executor_plugin.common_settings)
    process.keep_config_from_jobs()
    after = arguments(workflow.executor_plugin.common_settings)
    print("Passed on:", "--config" in before, "--config" in after)

rule only:
    output: touch("done")
    resources: licences=9, seats=9
    shell: "echo Limited to {resources.licences} and {resources.seats}"
"""


def test_what_a_snakefile_asks_of_snakemake(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "other.yaml").write_text("a: 1")
    snakemake = Project(tmp_path, command=Project.command.with_name("snakemake"))
    options = [
        "--cores=1",
        "--resources",
        "seats=20",
        "--configfile",
        "other.yaml",
        "--config",
        "size=2",
    ]

    loud = snakemake.call(*options)
    assert "Given: ['other.yaml'] {'size': 2}" in loud
    for line in ("Facts: True True False", "By time: False", "Passed on: True False"):
        assert line in loud
    assert (loud.count("A job has ended"), "Limited to 2 and 9" in loud) == (1, True)
    assert re.search("|".join(snakemake_api.CHATTER), loud)

    quiet = snakemake.call(*options, "--forceall", "--quiet=rules", "--rerun-triggers=mtime")
    assert ("By time: True" in quiet, quiet.count("A job has ended")) == (True, 1)
    assert not re.search("|".join(snakemake_api.CHATTER), quiet)


def test_no_rule_reaches_into_snakemake_by_itself():
    rules = "".join(path.read_text() for path in WORKFLOW.glob("rules/*.smk"))
    assert re.findall(r"\b(?:workflow|logger)\.\w+|from snakemake", rules) == []


def test_overrides_are_read_as_snakemake_reads_them():
    assert snakemake_api.parse_overrides(["one=0.5", "two=[x]"]) == {"one": 0.5, "two": ["x"]}
    with pytest.raises(ValueError, match="config"):
        snakemake_api.parse_overrides(["a"])


def test_the_slurm_plugin_takes_another_executor(monkeypatch):
    plugin = ExecutorPluginRegistry().get_plugin("slurm")
    assert plugin.executor is Executor
    monkeypatch.setattr(plugin, "executor", Executor)
    snakemake_api.replace_slurm_executor(other := type("Other", (Executor,), {}))
    assert ExecutorPluginRegistry().get_plugin("slurm").executor is other


def test_the_slurm_plugin_still_words_a_refusal_so():
    source = re.sub(r'"\s+f?"', "", inspect.getsource(Executor.run_job))
    (start,) = re.findall(r"SLURM sbatch failed.*?\\n", source)
    message = re.sub(r"\{.*\}", "too many", start).replace("\\n", "\n")
    (other,) = re.findall(r"(Job submission failed with exception: )\{e\}", source)
    for failure in (f"{message}    sbatch call:", f"{other}too many\n"):
        assert snakemake_api.SUBMISSION_FAILURE.match(failure)["reason"] == "too many"


def test_the_slurm_plugin_names_its_jobs_after_setting_itself_up():
    assert "self.run_uuid =" in inspect.getsource(Executor.__post_init__)
    assert '"run_uuid": self.run_uuid' in inspect.getsource(Executor.run_job)


def test_adamw_s_second_moments():
    weights = {name: torch.ones(1, requires_grad=True) for name in ("used", "unused")}
    adamw = torch.optim.AdamW(weights.values(), betas=(0.9, 0.5))
    (3 * weights["used"]).backward()
    adamw.step()
    assert torch_api.mean_squared_gradients(adamw, weights) == {"used": torch.tensor([4.5])}


def test_torch_s_operations_on_lists():
    tensors, twos = [torch.ones(2), torch.zeros(1)], [torch.full((2,), 2.0), torch.full((1,), 2.0)]
    torch_api.foreach_add_(tensors, twos)
    torch_api.foreach_mul_(tensors, twos)
    torch_api.foreach_copy_(twos, torch_api.foreach_sub(tensors, twos))
    assert [tensor.tolist() for tensor in twos] == [[4, 4], [2]]


def test_ekphrasis_segments_by_our_counts_and_has_its_slang():
    counts = {"now": 9, "here": 9, "no": 9, "where": 9}
    for pair in (["now", "here"], ["no", "where"]):
        segmenter = text_apis.offline_segmenter(counts, {"_".join(pair): 9})
        assert segmenter.find_segment("nowhere")[1] == pair
    assert text_apis.ekphrasis_slang()["b4"] == "before"


def test_wordnet_gives_every_base_form():
    wordnet = WordNetCorpusReader.__new__(WordNetCorpusReader)
    wordnet._exception_map = {"n": {}}
    wordnet._lemma_pos_offset_map = {"days": {"n": [1]}, "day": {"n": [2]}}
    assert text_apis.noun_lemmas(wordnet, "days") == ["days", "day"]


def test_what_is_read_of_tokenizers(tiny_model, tmp_path):
    bertweet, bert = (hf.AutoTokenizer.from_pretrained(tiny_model(f)) for f in ("bertweet", "bert"))
    assert ("g", "o") in transformers_api.merge_rules(bertweet)
    transformers_api.set_for_saving(bert, split_special_tokens=True)
    bert.save_pretrained(tmp_path)
    assert hf.AutoTokenizer.from_pretrained(tmp_path).split_special_tokens


def test_a_decoder_that_does_not_mark_its_attention_as_causal():
    bloom = hf.BloomForSequenceClassification(hf.BloomConfig(vocab_size=9, hidden_size=8, n_head=2))
    assert transformers_api.reads_last_token(bloom)


@pytest.mark.parametrize("family", ["bert", "modernbert", "gpt2", "llama", "xlnet", "t5"])
def test_which_token_a_head_reads(family, tiny_model):
    model = initial_model(tiny_model(family), classes=2, seed=0, pad_id=0)
    assert transformers_api.reads_last_token(model) == ("bert" not in family)

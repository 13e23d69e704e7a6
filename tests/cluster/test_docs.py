from tests.path.test_manual import blocks
from validation.readers.yamlfile import read_yaml
from validation.schema.protocol import OutlierRule
from validation.schema.system import System
from validation.suite.protocol_file import Protocol
from validation.target import launch
from validation.target.nodes import mpi_command, on_node


def test_the_manuals_targets_give_the_commands_that_it_describes(tmp_path):
    targets, rule = blocks("docs/cluster.md", "yaml")
    (tmp_path / "system.yaml").write_text(f"name: N\ndescription: D\nintended_use: U\nrisk: high\n{targets}")
    main, edge = read_yaml(tmp_path / "system.yaml").parse(System).targets.values()
    words = launch.command(on_node(main, "gpu01"))
    assert {"--partition=gpu", "--account=qa-lab", "--gres=gpu:8", "--time=1:00:00", "--exclusive"} < {*words}
    assert words.index("srun") < words.index("sh")
    nodes = [on_node(edge, host) for host in edge.hosts]
    assert launch.command(nodes[3])[-4:-1] == ["-l", "qa", "edge04"]
    assert mpi_command(nodes[:2], 4)[-1].startswith("mpiexec -n 8 -host edge01:4,edge02:4 python3 ")
    (tmp_path / "rule.yaml").write_text(rule)
    assert read_yaml(tmp_path / "rule.yaml").parse(OutlierRule, "outliers").share == 0.15


def test_the_manuals_fabric_protocol_is_accepted(tmp_path):
    (tmp_path / "fabric.yaml").write_text(blocks("docs/fabric.md", "yaml")[0])
    (tmp_path / "traffic.csv").write_text("library,operation,bytes\nmpi,Bcast,8\ntorch,all_reduce,8\n")
    assert len(Protocol(tmp_path / "fabric.yaml").freeze().cases) == (3 * 5 + 3 + 1) + 1 + 2 + 2

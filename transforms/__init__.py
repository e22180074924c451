"""The stages of the job as Beam transforms. `pipeline/graph.py` shows how they fit together."""

from transforms.annotate import AnnotateArchives
from transforms.commit import CommitRun
from transforms.fold import FoldGraphs
from transforms.group import FindDuplicates
from transforms.parse import ParsePages
from transforms.plan import PlanParts

__all__ = ["AnnotateArchives", "CommitRun", "FindDuplicates", "FoldGraphs", "ParsePages", "PlanParts"]

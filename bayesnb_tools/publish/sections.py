"""Split each page into sections, exercises and glossary entries, for the search and the links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from docutils import nodes
from docutils.utils.math.tex2unichar import mathalpha, mathbin, mathop, mathord, mathrel
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from bayesnb_tools.publish.cells import EXERCISE_LABEL, WRAPPER_TAGS

TEX_SYMBOLS = mathalpha | mathbin | mathop | mathord | mathrel | {"mid": "|", "dots": "…"}
TEX_OPERATOR_NAMES = ("log", "exp", "max", "min")
KOREAN_SPAN = re.compile(r'<span lang="ko">(.*?)</span>')
ABBREVIATION = re.compile(r"Abbreviated ([A-Z]+)\b")
IMPORT_STATEMENT = re.compile(r"(?m)^from bayesnb[\w.]* import (\([^)]*\)|.*)")
QUALIFIED_NAME = re.compile(r"(?<![\w.])((?:plots\.|datasets\.)?\w+)(?=[.(])")
UNINDEXED_CELL_CLASSES = {"tag_figure", "tag_imports", "tag_answer"}


@dataclass
class Section:
    """The text under one heading, or one exercise, or one glossary entry."""

    docname: str
    anchor: str
    title: str
    kind: str = "section"
    depth: int = 0  # the heading level, or 0 if there is no heading
    text: str = ""
    code: str = ""
    bold_terms: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)  # a term's Korean names and abbreviation
    api_names: set[str] = field(default_factory=set)


def normalize_term(term: str) -> str:
    """Fold case, apostrophes and hyphens, and drop "the", a final full stop and a plural "s"."""
    term = re.sub(r"[\s–-]+", " ", term.casefold().replace("’", "'"))
    return term.removeprefix("the ").removesuffix(".").removesuffix("s")


def convert_tex(tex: str) -> str:
    r"""Approximate an inline formula in plain text.

    >>> convert_tex(r"P(\text{sick} \mid \theta) \approx \frac{1}{2{,}000}")
    'P(sick | θ) ≈ 1/2,000'
    """
    tex = re.sub(r"\\[dt]?frac\{([\w,.]+)\}\{([\w,.]+)\}", r"\1/\2", tex.replace("{,}", ","))
    tex = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1)/(\2)", tex)
    symbols = TEX_SYMBOLS | {name: name for name in TEX_OPERATOR_NAMES}
    tex = re.sub(r"\\([a-zA-Z]+)", lambda match: symbols.get(match[1], ""), tex)
    return re.sub(r"\\[ ,;!]", " ", tex).translate(dict.fromkeys(map(ord, "{}\\")))


def get_plain_text(node: nodes.Node) -> str:
    if isinstance(node, nodes.math):
        return convert_tex(node.astext())
    if isinstance(node, nodes.math_block):
        return " … "
    if isinstance(node, nodes.Text):
        return node.astext().replace("\n", " ")
    return "" if isinstance(node, nodes.raw) else "".join(map(get_plain_text, node.children))


def find_imported_names(doctree: nodes.document) -> set[str]:
    """Return the names that the page's code imports from bayesnb."""
    code = "\n".join(block.astext() for block in doctree.findall(nodes.literal_block))
    return set(re.findall(r"\w+", " ".join(IMPORT_STATEMENT.findall(code))))


class SectionCollector(nodes.SparseNodeVisitor):
    """Collects `sections` in document order. Solutions and predictions' answers add no text."""

    def __init__(self, doctree: nodes.document, docname: str) -> None:
        super().__init__(doctree)
        self.docname, self.imported_names = docname, find_imported_names(doctree)
        self.sections: list[Section] = []
        # Content before the page's title goes to this section, which is not collected.
        self.heading = self.current = Section(docname, "", "")
        self.depth = self.folded_depth = 0

    def start_section(self, anchor: str, title: str, kind: str) -> Section:
        self.current = Section(self.docname, anchor, title, kind)
        self.sections.append(self.current)
        return self.current

    def unknown_visit(self, node: nodes.Node) -> None:
        pass

    def unknown_departure(self, node: nodes.Node) -> None:
        pass

    def visit_section(self, node: nodes.section) -> None:
        self.heading = self.start_section(node["ids"][0], get_plain_text(node[0]), "section")
        self.depth += 1
        self.heading.depth = self.depth

    def depart_section(self, node: nodes.section) -> None:
        self.depth -= 1

    def visit_term(self, node: nodes.term) -> None:
        if node["ids"]:
            entry = self.start_section(node["ids"][0], get_plain_text(node), "glossary")
            definition = node.parent[-1].astext()
            names = ",".join(KOREAN_SPAN.findall(definition) + ABBREVIATION.findall(definition))
            entry.aliases = re.findall(r"[^\s(),][^(),]*(?<!\s)", names)

    def visit_raw(self, node: nodes.raw) -> None:
        html = node.astext().strip()
        if html == WRAPPER_TAGS["exercise"][1]:
            self.current = self.heading
        elif self.folded_depth or html in (WRAPPER_TAGS["solution"][0], WRAPPER_TAGS["reveal"][0]):
            self.folded_depth += html.count("<details") - html.count("</details")

    def visit_container(self, node: nodes.container) -> None:
        if "cell_output" in node["classes"]:
            raise nodes.SkipNode

    def visit_math_block(self, node: nodes.math_block) -> None:
        if not self.folded_depth:
            self.current.text += "… "

    def visit_paragraph(self, node: nodes.paragraph) -> None:
        text = get_plain_text(node)
        first_child = next((child for child in node.children if child.astext()), None)
        label = isinstance(first_child, nodes.strong) and EXERCISE_LABEL.match(text)
        if label and not self.folded_depth:
            node["ids"].append(nodes.make_id(label[0]))
            self.start_section(node["ids"][-1], label[0], "exercise")
            text = text[label.end() :].lstrip(". ")
        self.current.bold_terms += [normalize_term(b.astext()) for b in node.findall(nodes.strong)]
        if not self.folded_depth:
            self.current.text += f"{text} "
        raise nodes.SkipNode

    def visit_literal_block(self, node: nodes.literal_block) -> None:
        code = node.astext()
        names = QUALIFIED_NAME.findall(code)
        self.current.api_names |= {n for n in names if n.partition(".")[0] in self.imported_names}
        cell_classes = node.parent.parent["classes"] if node.parent.parent else []
        if not self.folded_depth and UNINDEXED_CELL_CLASSES.isdisjoint(cell_classes):
            self.current.code += f"{code}\n"


def collect_sections(app: Sphinx, doctree: nodes.document) -> None:
    """Store the page's sections in the environment, and give each exercise an anchor."""
    doctree.walkabout(collector := SectionCollector(doctree, app.env.docname))
    vars(app.env).setdefault("bayesnb_sections", {})[app.env.docname] = collector.sections
    doctree["bayesnb_imports"] = collector.imported_names


def iterate_sections(env: BuildEnvironment) -> Iterator[Section]:
    """Yield the sections of every page, in the order of the table of contents."""
    for docname in env.collect_relations():
        yield from vars(env)["bayesnb_sections"].get(docname, [])

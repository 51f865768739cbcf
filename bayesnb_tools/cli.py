"""The `bayesnb` command."""

from typing import Any

import click

from bayesnb_tools.course.commands import COURSE_COMMANDS
from bayesnb_tools.grading.commands import GRADING_COMMANDS
from bayesnb_tools.publish.commands import BOOK_COMMANDS
from bayesnb_tools.sanitize import replace_unprintable
from bayesnb_tools.startup import configure_process


class ErrorReportingGroup(click.Group):
    """Reports bad input with a message instead of a traceback."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (ValueError, OSError) as error:
            # The message may quote a student's text, so remove terminal control characters.
            message = "\n".join(map(replace_unprintable, str(error).split("\n")))
            raise click.ClickException(message) from error


@click.group(
    cls=ErrorReportingGroup, commands=[*BOOK_COMMANDS, *COURSE_COMMANDS, *GRADING_COMMANDS]
)
@click.version_option(package_name="bayesnb")
def main() -> None:
    """A notebook textbook on Bayes' theorem, with homework that grades itself."""
    configure_process()

"""What `winning-tickets partial` does, for a launch with `partial: true`."""

from winning_tickets.jobs.launch import Launch
from winning_tickets.report.partial import publish_partial


def main(launch: Launch) -> None:
    print(publish_partial(launch.study), "With `partial` set, nothing is trained.", sep="\n")

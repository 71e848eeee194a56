"""Write the data card's part on tokens to its fixed path."""

from winning_tickets.jobs.launch import Launch
from winning_tickets.report.token_card import write_token_card
from winning_tickets.study.stages import TOKEN_CARD


def main(launch: Launch) -> None:
    write_token_card(launch.study, launch.study.results / TOKEN_CARD)

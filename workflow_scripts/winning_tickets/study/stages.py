"""The argument of `data.read.read_labelled`, at its released place."""

from winning_tickets.stages.inputs import RawFile as RawFile

"""Files and frames, turned into codes, events and a catalogue."""

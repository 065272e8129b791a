"""The sections of a study's report. They word and draw what `results` computes."""

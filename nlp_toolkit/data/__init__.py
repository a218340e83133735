"""Exports in, tables out: reading, labels, patient-level splits and the synthetic corpus."""

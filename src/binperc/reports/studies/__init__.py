"""Studies: theory beside runs whose α it chooses. `study.py` has their course, and `base.py` what their kinds share."""

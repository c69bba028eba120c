"""The search for witnesses. No proof rests on it: a wrong guess can only make one fail."""

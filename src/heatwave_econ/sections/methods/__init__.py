"""Second opinions: other selectors, debiased effects, and who is hurt most."""

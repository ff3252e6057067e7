"""How far the selected feature and its effect can be trusted."""

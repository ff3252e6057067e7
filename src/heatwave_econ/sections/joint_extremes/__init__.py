"""Why heat strikes places together: extremal dependence between pairs, and its causes."""

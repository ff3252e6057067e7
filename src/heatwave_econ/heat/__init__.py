"""From daily temperature to heatwave features."""

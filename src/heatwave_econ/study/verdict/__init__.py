"""The verdict is the default test of whether weather matters at all."""

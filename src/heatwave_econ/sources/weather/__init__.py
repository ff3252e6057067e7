"""This package reads daily weather from files and services, checks it and stores it."""

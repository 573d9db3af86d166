"""The simulated world, its devices and the schemes under test."""

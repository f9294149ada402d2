"""The Size tab: a cycle, the motors for it, their verdicts, and force arrows."""

# The example cases depend on these skills alone, so work on the bundled agents does not make them stale.
skills: [examples/skills]

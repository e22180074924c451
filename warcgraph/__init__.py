"""The library behind the warcgraph job. It never imports Beam."""

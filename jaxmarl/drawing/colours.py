"""The colours of every game. A colour is #rrggbb, or #rrggbbaa."""

BACKDROP, GROUND, GREY, INK = "#0e1218", "#1f2733", "#66728a", "#e9edf4"
GREEN, YELLOW, RED = "#4fd98b", "#f5d547", "#ff5d6c"
TEAM_COLOURS, TEAM_NAMES = ("#4da3ff", "#ff9440"), ("Blue", "Orange")

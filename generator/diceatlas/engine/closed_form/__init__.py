"""Plain rolls, whose parts are independent throws, counted by formulas."""

"""The compiler: lowers a checked rule to the IR, and optimises that so that few states need counting."""

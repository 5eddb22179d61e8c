"""The live view: a Faust application on the results topic. It is never a source of money."""

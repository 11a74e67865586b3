"""Links rows whose texts are equal or nearly so."""

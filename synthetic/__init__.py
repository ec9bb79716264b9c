"""Generated scenes with known answers: what scene splitting is fitted, tested and measured on."""

"""MeLIME: local models fitted on realistic neighbours, and counterfactuals among them."""

"""Small networks of many kinds, with random weights, that make_networks.py converts."""

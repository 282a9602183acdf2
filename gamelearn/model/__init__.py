"""The one representation of true and learned games, and what every dataset shares."""

class SerrateError(Exception):
    """Every failure that Serrate reports. The message names the place, the cause and the cure."""

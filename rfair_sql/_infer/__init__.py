"""Groups that the data does not state: classifiers, and the store of the labels that they give."""

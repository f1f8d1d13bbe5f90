# Changes nothing: the full method, as a row of an ablation.
{}

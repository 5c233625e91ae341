// A LightGBM file with a scaled link, a category split by codes, and zero as missing, which only imports have.
export const LIGHTGBM = `tree
version=v4
num_class=1
num_tree_per_iteration=1
label_index=0
max_feature_idx=1
objective=binary sigmoid:2
feature_names=size zone
feature_infos=[-10:10] 0:1:2

Tree=0
num_leaves=3
num_cat=1
split_feature=0 1
split_gain=2 1
threshold=1.5 0
decision_type=4 1
left_child=1 -1
right_child=-2 -3
leaf_value=0.25 -0.5 1
leaf_weight=1 1 1
leaf_count=1 1 1
internal_value=0 0
internal_weight=3 2
internal_count=3 2
cat_boundaries=0 1
cat_threshold=2
is_linear=0
shrinkage=1

end of trees
`;

ops_dep = graph_dep
